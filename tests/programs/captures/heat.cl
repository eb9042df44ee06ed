// One step of diffusion in an insulated plate. It has the bug that docs/captures.md hunts.
kernel void diffuse(global const float* now, global float* next, int width, int height) {
    const int x = get_global_id(0);
    const int y = get_global_id(1);
    const int west = max(x - 1, 0), east = min(x + 1, height - 1);
    const int north = max(y - 1, 0), south = min(y + 1, height - 1);
    const float here = now[y * width + x];
    const float around = now[y * width + west] + now[y * width + east] + now[north * width + x] +
                         now[south * width + x];
    next[y * width + x] = here + 0.2f * (around - 4 * here);
}
