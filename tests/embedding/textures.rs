//! Results in a host's textures.

use sceneloom::autograd::{Precision, Shape, Tape};
use sceneloom::gpu::Result;
use sceneloom::gpu::wgpu::{TextureFormat as Format, TextureUsages as Usage};

use crate::host::{COPIES, assert_refused, borrowed, encoder, finish, texels, texture};

#[test]
fn images_of_any_width_fill_a_textures_layers_and_unfit_textures_are_refused() -> Result<()> {
    let bytes: Vec<u8> = (0..2 * 3 * 67 * 4).map(|i| (i % 251) as u8).collect();
    let tape = Tape::new();
    let values: Vec<f32> = bytes.iter().map(|&byte| byte.into()).collect();
    let images = tape.constant(Shape::new(2, 3, 67, 4), &values).texels(0.0..=255.0);
    let (mut program, mut encoder) = (tape.compile(borrowed(), Precision::Full)?, encoder());
    program.encode(&mut encoder)?;

    let mut copy = |size, format, usage| {
        let texture = texture(size, format, usage);
        program.copy_to_texture(&mut encoder, images, &texture).map(|()| texture)
    };
    assert_refused(copy([67, 3, 2], Format::Bgra8Unorm, COPIES), "not Bgra8Unorm");
    assert_refused(copy([67, 3, 2], Format::Rgba8Unorm, Usage::COPY_SRC), "COPY_DST");
    assert_refused(copy([64, 3, 2], Format::Rgba8Unorm, COPIES), "67x3, not 64x3");
    assert_refused(copy([67, 3, 1], Format::Rgba8Unorm, COPIES), "2 layers");
    let textures =
        [Format::Rgba8Unorm, Format::Rgba8UnormSrgb].map(|f| copy([67, 3, 2], f, COPIES));
    finish(encoder)?;
    for texture in textures {
        assert_eq!(texels(&texture?), bytes);
    }
    Ok(())
}
