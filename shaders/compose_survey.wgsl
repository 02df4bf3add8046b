// For row n: the first row and the end of the nth group, and the number of the group that holds
// row n. Past the last group, the first two are equal.

#include epilogue
#include groups

struct Params {
    items: u32,
    objects: u32,
}

@group(0) @binding(0) var<uniform> params: Params;

@compute @workgroup_size(GROUP)
fn main(at: Invocation) {
    let n = item_index(at);
    if n >= params.items {
        return;
    }
    var found = vec3u();
    var row = 0u;
    for (var number = 0u; number <= n && row < params.objects; number++) {
        let end = group_of(row, params.objects).end;
        found = select(found, vec3u(row, end, number), vec3(number == n, number == n, row <= n));
        row = end;
    }
    emit(n, vec4f(vec3f(found), 0.0));
}
