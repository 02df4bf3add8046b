//! Generating into a texture on a host program's device: `cargo run --example texture`.

use sceneloom::Generator;
use sceneloom::gpu::{Gpu, wgpu};
use sceneloom::models::{Model, NoiseKey, Painter, Renderer};
use sceneloom::scene::Graph;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The host's own device, here with WebGPU's default limits and no features.
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;

    // At start-up. This compiles shaders.
    let gpu = Gpu::borrowed(&device, &queue);
    let mut painter = Painter::new(&gpu, Renderer::open("outdoor")?)?;
    let mut generator = Generator::new(&gpu, Model::open("outdoor")?, None)?;
    let side = painter.size() as u32;
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: Some("picture"),
        size: wgpu::Extent3d { width: side, height: side, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8UnormSrgb,
        usage: wgpu::TextureUsages::COPY_DST | wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    });

    // When the graph changes. This waits for the device, so a window does it on another thread.
    let graph = Graph::parse("sky above mountain, mountain above sea", generator.vocabulary())?;
    let layout = generator.generate(&[(&graph, NoiseKey::new(0))])?.remove(0).layout;

    // In a frame, here in a new style each time. Later passes of the encoder can sample the texture.
    for style in (0..3).map(NoiseKey::new) {
        let mut encoder = device.create_command_encoder(&Default::default());
        painter.paint_into(&mut encoder, &layout, generator.vocabulary(), style, &texture)?;
        queue.submit([encoder.finish()]);
    }
    gpu.wait()?;
    println!("painted three frames into a {side}x{side} texture on {}", gpu.adapter());
    Ok(())
}
