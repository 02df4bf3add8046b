// Rows come in consecutive groups, such as the objects of one scene. Each row holds its group's
// first row and length.

@group(0) @binding(17) var<storage> groups: array<vec2u>;

struct Group {
    first: u32,
    end: u32,
}

// Whatever the buffer says, the group lies within the live rows and holds its own row.
fn group_of(row: u32, rows: u32) -> Group {
    let first = min(groups[row].x, row);
    return Group(first, clamp(first + min(groups[row].y, rows), row + 1u, rows));
}
