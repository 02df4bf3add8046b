// A loss is the sum of its items' costs over `divisor`. The including shader defines:
//
//   fn cost(item) -> f32
//   fn slope(index) -> vec4f    the derivative of that sum by one quad of the first operand

#include epilogue

struct Loss {
    items: u32,
    divisor: u32,
}

@group(0) @binding(15) var<uniform> loss: Loss;

// A batch without items costs nothing.
fn item_weight() -> f32 {
    return 1.0 / f32(max(loss.divisor, 1u));
}

#if GRADIENT
@group(0) @binding(16) var<storage> upstream: array<f32>;

@compute @workgroup_size(GROUP)
fn gradient(at: Invocation) {
    let index = item_index(at);
    if index < loss.items {
        emit(index, slope(index) * (upstream[0] * item_weight()));
    }
}
#else
#include reduce

alias Total = f32;

fn term(set_index: u32, item: u32, column: u32) -> Total {
    return cost(item);
}

fn finish(set_index: u32, column: u32, total: Total) {
    emit(0u, vec4f(total * item_weight()));
}
#end
