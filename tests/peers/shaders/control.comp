// Switches, loops with breaks, early returns, parameters that are written, private variables and constant tables.
#version 450
layout(local_size_x = 70) in;
layout(binding = 0) buffer Results { int r[]; };

const int PRIMES[12] = int[](2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37);
const ivec2 STEPS[5] = ivec2[](ivec2(1, 2), ivec2(3, 4), ivec2(5, 6), ivec2(7, 8), ivec2(9, 10));
struct State { bvec3 flags; int counts[3]; };
int calls = 100;

int collatz(int n) {
    calls++;
    for (int steps = 0;; steps++) {
        if (n <= 1) return steps;
        if (n % 2 == 0) { n /= 2; continue; }
        n = 3 * n + 1;
    }
}

void mark(inout State state, int which, out int old) {
    old = state.counts[which];
    state.counts[which] += collatz(which + 5);
    state.flags[which] = true;
}

void main() {
    int i = int(gl_GlobalInvocationID.x), chosen = 0, old;
    switch (i % 9) {
        case 0: chosen = 1;
        case 1: chosen += 10; break;
        case 4: case 7: chosen = -i; break;
        default: do { chosen += 2; } while (chosen < i);
    }
    State state = State(bvec3(false), int[](1, 2, 3));
    mark(state, i % 3, old);
    int changed[12] = PRIMES;
    changed[i % 5] = 0;
    r[6 * i] = chosen;
    r[6 * i + 1] = collatz(i);
    r[6 * i + 2] = old + 10 * state.counts[1] + 1000 * int(state.flags.y);
    r[6 * i + 3] = PRIMES[i % 12] * STEPS[i % 5].y;
    r[6 * i + 4] = changed[i % 12];
    r[6 * i + 5] = calls;
}
