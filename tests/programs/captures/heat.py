"""Spreads a hot spot over an insulated plate, whose total heat must stay the same."""

from pathlib import Path

import numpy
import pyopencl

WIDTH, HEIGHT = 64, 48

context = pyopencl.create_some_context(interactive=False)
queue = pyopencl.CommandQueue(context)
source = Path(__file__).with_name("heat.cl").read_text(encoding="utf-8")
diffuse = pyopencl.Program(context, source).build().diffuse
plate = numpy.zeros((HEIGHT, WIDTH), numpy.float32)
plate[24, 8] = 1000
flags = pyopencl.mem_flags.READ_WRITE | pyopencl.mem_flags.COPY_HOST_PTR
now, later = (pyopencl.Buffer(context, flags, hostbuf=plate) for _ in range(2))
for step in range(1, 2001):
    diffuse(queue, (WIDTH, HEIGHT), (8, 8), now, later, numpy.int32(WIDTH), numpy.int32(HEIGHT))
    now, later = later, now
    if step in (100, 1000, 2000):
        pyopencl.enqueue_copy(queue, plate, now)
        print(f"step {step}: total heat {plate.sum():.1f}")
