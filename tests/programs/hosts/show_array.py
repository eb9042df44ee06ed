"""Prints a .npy file as NumPy reads it."""

import sys

import numpy

array = numpy.load(sys.argv[1])
print(array.dtype, array)
