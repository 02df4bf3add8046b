//! From a scene graph to a picture: `cargo run --example generate [FILE]`.

use sceneloom::Generator;
use sceneloom::gpu::Gpu;
use sceneloom::models::{Model, NoiseKey, Renderer};
use sceneloom::scene::Graph;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (layouts, renderer) = (Model::open("outdoor")?, Renderer::open("outdoor")?);
    let mut generator = Generator::new(&Gpu::new()?, layouts, Some(renderer))?;
    let graph = Graph::parse("sky above mountain, mountain above sea", generator.vocabulary())?;
    let sample = generator.generate(&[(&graph, NoiseKey::new(0))])?.remove(0);

    let file = std::env::args_os().nth(1).unwrap_or("picture.png".into());
    sample.picture.ok_or("there is no renderer")?.save(&file)?;
    println!("wrote {}", file.display());
    Ok(())
}
