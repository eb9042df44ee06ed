"""Overruns a buffer from inside a function, in a call that releases Python's global lock."""

import ctypes

import pyopencl

context = pyopencl.create_some_context(interactive=False)
queue = pyopencl.CommandQueue(context)
data = pyopencl.Buffer(context, pyopencl.mem_flags.READ_WRITE, 16)  # @create
kernel = pyopencl.Program(context, "kernel void one(global int* out) { out[4] = 1; }").build().one
kernel.set_args(data)
enqueue = ctypes.CDLL("libOpenCL.so.1").clEnqueueTask


def größe() -> None:
    handles = ctypes.c_void_p(queue.int_ptr), ctypes.c_void_p(kernel.int_ptr)
    enqueue(*handles, 0, None, None)  # @launch


größe()  # @call
queue.finish()
