// Lengths of runtime arrays, an array of buffers, and two views of one binding.
#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer Words { uint words[]; };
layout(binding = 0) buffer Pairs { uvec2 head; uvec2 pairs[]; };
layout(binding = 1) buffer Lists { uint items[]; } lists[3];
layout(binding = 3) buffer Results { uint r[]; };

uint last_of(uint list) { return lists[list].items[lists[list].items.length() - 1]; }
uint pair_count() { return pairs.length(); }

void main() {
    uint i = gl_LocalInvocationIndex;
    if (4 * i >= r.length()) return;
    r[4 * i] = words.length() + 100 * pair_count();
    r[4 * i + 1] = pairs[i].y + words[i];
    r[4 * i + 2] = last_of(gl_WorkGroupID.x + 1);
    r[4 * i + 3] = last_of(0) + lists[2].items[i];
}
