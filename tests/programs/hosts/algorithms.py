#!/usr/bin/python3
"""usage: algorithms.py NAME...    Runs PyOpenCL's own algorithms, and checks them against NumPy."""

import sys

import numpy
import pyopencl
import pyopencl.algorithm
import pyopencl.array
import pyopencl.bitonic_sort
import pyopencl.clmath
import pyopencl.clrandom
import pyopencl.scan

context = pyopencl.create_some_context(interactive=False)
queue = pyopencl.CommandQueue(context)
values = numpy.random.default_rng(1).integers(0, 1000, 10007).astype(numpy.int32)


def on_device(array=values):
    return pyopencl.array.to_device(queue, array)


def array():
    floats = values.astype(numpy.float32)
    result = pyopencl.clmath.sqrt(2 * on_device(floats) + 1)[3:5000]
    numpy.testing.assert_allclose(result.get(), numpy.sqrt(2 * floats + 1)[3:5000], rtol=1e-5)
    taken = pyopencl.array.take(on_device(), on_device(values[:99]))
    numpy.testing.assert_array_equal(taken.get(), values[values[:99]])
    uniform = pyopencl.clrandom.rand(queue, 1001, numpy.float32).get()
    assert 0.4 < uniform.mean() < 0.6


def reduction():
    assert pyopencl.array.sum(on_device()).get() == values.sum()
    assert pyopencl.array.max(on_device()).get() == values.max()
    small = values % 10
    assert pyopencl.array.dot(on_device(small), on_device(small)).get() == small @ small


def scan():
    inclusive = pyopencl.scan.InclusiveScanKernel(context, numpy.int32, "a+b", neutral="0")
    numpy.testing.assert_array_equal(inclusive(on_device()).get(), values.cumsum())
    kept, count, _ = pyopencl.algorithm.copy_if(on_device(), "ary[i] > 500")
    numpy.testing.assert_array_equal(kept.get()[:count.get()], values[values > 500])


def sort():
    ordered, _ = pyopencl.bitonic_sort.BitonicSort(context)(on_device(values[:1024]))
    numpy.testing.assert_array_equal(ordered.get(), numpy.sort(values[:1024]))


def radix_sort():
    sorter = pyopencl.algorithm.RadixSort(
        context, "int* ary", key_expr="ary[i]", sort_arg_names=["ary"])
    (ordered,), _ = sorter(on_device(), key_bits=10)
    numpy.testing.assert_array_equal(ordered.get(), numpy.sort(values))


for name in sys.argv[1:]:
    globals()[name]()
queue.finish()
print("result ok")
