// The device's peak arithmetic rate: CHAINS independent chains of four-wide `fma`, in registers.

#include epilogue

struct Params {
    items: u32,
    rounds: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<vec4f>;

@compute @workgroup_size(GROUP)
fn main(at: Invocation) {
    let index = item_index(at);
    if index >= params.items {
        return;
    }
    let seed = x[index];
    var chains: array<vec4f, CHAINS>;
    for (var c = 0u; c < CHAINS; c++) {
        chains[c] = seed + f32(c);
    }
    // Long rounds keep the loop's own instructions out of the figure.
    for (var round = 0u; round < params.rounds; round++) {
        for (var step = 0u; step < STEPS; step++) {
            for (var c = 0u; c < CHAINS; c++) {
                chains[c] = fma(chains[c], seed.xxxx, seed.yyyy);
            }
        }
    }
    var sum = vec4f();
    for (var c = 0u; c < CHAINS; c++) {
        sum += chains[c];
    }
    emit(index, sum);
}
