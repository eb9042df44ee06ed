#!/usr/bin/python3
"""usage: libraries.py NAME...    Runs a library's kernels, and checks their results."""

import ctypes
import os
import sys
from collections.abc import Callable
from typing import Any

import numpy

random = numpy.random.default_rng(1)


def compare_with_cpu(*operations: Callable[[Any, Any], Any]) -> None:
    """OpenCV uses OpenCL for a UMat, and its own CPU code for an array."""
    os.environ.setdefault("OPENCV_OPENCL_DEVICE", ":CPU:")
    import cv2
    assert cv2.ocl.useOpenCL()
    image = random.integers(0, 256, (48, 64, 3)).astype(numpy.uint8)
    for operation in operations:
        found = operation(cv2, cv2.UMat(image)).get()
        numpy.testing.assert_allclose(found.astype(int), operation(cv2, image).astype(int), atol=1)


def pixels() -> None:
    compare_with_cpu(lambda cv, image: cv.add(image, image),
                     lambda cv, image: cv.cvtColor(image, cv.COLOR_BGR2GRAY),
                     lambda cv, image: cv.threshold(image, 99, 255, cv.THRESH_BINARY)[1])


def geometry() -> None:
    compare_with_cpu(lambda cv, image: cv.flip(image, 1),
                     lambda cv, image: cv.transpose(image),
                     lambda cv, image: cv.resize(image, (40, 30)))


def filters() -> None:
    compare_with_cpu(lambda cv, image: cv.medianBlur(image, 3),
                     lambda cv, image: cv.erode(image, numpy.ones((3, 3), numpy.uint8)),
                     lambda cv, image: cv.pyrDown(image))


def call_clblast(routine: str, *arguments: Any) -> Any:
    """Arrays become buffers with no offset. Returns what the last of them holds afterwards."""
    import pyopencl
    import pyopencl.array
    queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
    arrays = []
    converted: list[Any] = []
    for argument in arguments:
        if isinstance(argument, numpy.ndarray):
            arrays.append(pyopencl.array.to_device(queue, argument))
            converted += [ctypes.c_void_p(arrays[-1].data.int_ptr), ctypes.c_size_t(0)]
        else:
            kind = ctypes.c_float if isinstance(argument, float) else ctypes.c_size_t
            converted.append(kind(argument))
    library = ctypes.CDLL("libclblast.so.1")
    handle = ctypes.c_void_p(queue.int_ptr)
    assert getattr(library, routine)(*converted, ctypes.byref(handle), None) == 0
    library.CLBlastClearCache()
    return arrays[-1].get()


def axpy() -> None:
    x, y = random.random((2, 1000), numpy.float32)
    found = call_clblast("CLBlastSaxpy", 1000, 2.0, x, 1, y, 1)
    numpy.testing.assert_allclose(found, 2 * x + y, rtol=1e-5)


def gemm() -> None:
    row_major, as_it_is, size = 101, 111, 40
    a, b, c = random.random((3, size, size), numpy.float32)
    found = call_clblast("CLBlastSgemm", row_major, as_it_is, as_it_is, size, size, size, 1.0,
                         a, size, b, size, 0.5, c, size)
    numpy.testing.assert_allclose(found, a @ b + 0.5 * c, rtol=1e-4)


def call_clfft(data: Any) -> Any:
    """Transforms an array of single-precision complex numbers."""
    import pyopencl
    import pyopencl.array
    queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
    given = pyopencl.array.to_device(queue, data)
    result = pyopencl.array.empty_like(given)
    library = ctypes.CDLL("libclFFT.so.2")
    plan = ctypes.c_size_t()
    lengths = ctypes.byref(ctypes.c_size_t(len(data)))
    handle, source, target = (ctypes.byref(ctypes.c_void_p(each.int_ptr))
                              for each in (queue, given.data, result.data))
    forward, out_of_place = -1, 2
    assert library.clfftSetup(None) == 0
    assert library.clfftCreateDefaultPlan(
        ctypes.byref(plan), ctypes.c_void_p(queue.context.int_ptr), 1, lengths) == 0
    assert library.clfftSetResultLocation(plan, out_of_place) == 0
    assert library.clfftEnqueueTransform(plan, forward, 1, handle, 0, None, None, source, target,
                                         None) == 0
    found = result.get()
    library.clfftDestroyPlan(ctypes.byref(plan))
    library.clfftTeardown()
    return found


def fft() -> None:
    for length in (256, 1000, 1024, 4096):
        data = (random.random(length) + 1j * random.random(length)).astype(numpy.complex64)
        numpy.testing.assert_allclose(call_clfft(data), numpy.fft.fft(data), atol=1e-2)


for name in sys.argv[1:]:
    globals()[name]()
print("result ok")
