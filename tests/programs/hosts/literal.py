#!/usr/bin/python3
"""Runs a kernel that is a string in this file."""

import sys

import numpy
import pyopencl
import pyopencl.array

SOURCE = """
__kernel void twice(__global int* data, int count) {
    const int i = get_global_id(0);
    if (i < count) {
        data[i] *= 2; // @double
    }
}
"""

context = pyopencl.create_some_context(interactive=False)
queue = pyopencl.CommandQueue(context)
data = pyopencl.array.to_device(queue, numpy.arange(8, dtype=numpy.int32))
count = int(sys.argv[1]) if len(sys.argv) > 1 else 8
pyopencl.Program(context, SOURCE).build().twice(queue, (16,), None, data.data, numpy.int32(count))
print("result", (data + data).get()[7])
