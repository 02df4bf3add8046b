//! A host program's side of things.

use std::sync::LazyLock;

use sceneloom::gpu::{AdapterSummary, Gpu, Result, wgpu};

/// The default adapter, from an instance of the host's own.
pub fn adapter() -> wgpu::Adapter {
    let wanted = owned().adapter().to_string();
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let mut adapters =
        pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all())).into_iter();
    adapters.find(|a| AdapterSummary::from(a.get_info()).to_string() == wanted).expect(&wanted)
}

/// A device with WebGPU's default limits and no features. wgpu's default handler stays, so an error
/// that reaches the host fails the test.
pub fn open() -> (wgpu::Device, wgpu::Queue) {
    pollster::block_on(adapter().request_device(&Default::default())).unwrap()
}

pub fn borrowed() -> &'static Gpu {
    static GPU: LazyLock<Gpu> = LazyLock::new(|| {
        let (device, queue) = open();
        Gpu::borrowed(&device, &queue)
    });
    &GPU
}

pub fn owned() -> &'static Gpu {
    static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::new().unwrap_or_else(|e| panic!("{e}")));
    &GPU
}

pub fn encoder() -> wgpu::CommandEncoder {
    borrowed().device().create_command_encoder(&Default::default())
}

pub fn finish(encoder: wgpu::CommandEncoder) -> Result<()> {
    borrowed().queue().submit([encoder.finish()]);
    borrowed().wait()
}

pub fn buffer(values: &[f32], usage: wgpu::BufferUsages) -> wgpu::Buffer {
    use wgpu::util::{BufferInitDescriptor, DeviceExt};
    let contents = bytemuck::cast_slice(values);
    borrowed().device().create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
}

/// What a buffer holds, by wgpu's own means.
pub fn contents<T: bytemuck::Pod + Send>(buffer: &wgpu::Buffer) -> Vec<T> {
    let (gpu, (sender, receiver)) = (borrowed(), std::sync::mpsc::channel());
    wgpu::util::DownloadBuffer::read_buffer(
        gpu.device(),
        gpu.queue(),
        &buffer.slice(..),
        move |read| {
            sender.send(bytemuck::pod_collect_to_vec(&read.unwrap())).unwrap();
        },
    );
    gpu.wait().unwrap();
    receiver.recv().unwrap()
}

pub const COPIES: wgpu::TextureUsages =
    wgpu::TextureUsages::COPY_SRC.union(wgpu::TextureUsages::COPY_DST);

pub fn texture(
    [width, height, depth_or_array_layers]: [u32; 3],
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::Texture {
    borrowed().device().create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    })
}

/// The bytes of an RGBA texture that is at most 128 wide.
pub fn texels(texture: &wgpu::Texture) -> Vec<u8> {
    let lines = texture.height() * texture.depth_or_array_layers();
    let usage = wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST;
    let (buffer, mut encoder) = (buffer(&vec![0.0; 128 * lines as usize], usage), encoder());
    let (bytes_per_row, rows_per_image) = (Some(512), Some(texture.height()));
    let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row, rows_per_image };
    let target = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
    encoder.copy_texture_to_buffer(texture.as_image_copy(), target, texture.size());
    finish(encoder).unwrap();
    let bytes = contents::<u8>(&buffer);
    bytes.chunks(512).flat_map(|line| &line[..4 * texture.width() as usize]).copied().collect()
}

#[track_caller]
pub fn assert_refused<T, E: ToString>(result: Result<T, E>, words: &str) {
    let message = result.err().map(|error| error.to_string());
    assert!(message.as_ref().is_some_and(|m| m.contains(words)), "not `{words}`: {message:?}");
}
