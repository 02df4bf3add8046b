//! Do mixed precision and `f32` train to the same scores? Prints both for several seeds.
//!
//! `cargo bench --bench precision -- [RECIPE [STEPS [SEEDS]]]` trains on the built-in scenes. Every
//! convolution of a mixed run is on the matrix kernels, so a software driver can answer too.

use sceneloom::autograd::{Family, Options, Precision};
use sceneloom::data::Dataset;
use sceneloom::eval::evaluate_layouts;
use sceneloom::gpu::Gpu;
use sceneloom::models::Model;
use sceneloom::train::{LayoutRecipe, Settings, Trainer};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let mut settings =
        Settings::<LayoutRecipe>::open(arguments.next().unwrap_or("default".into()))?;
    settings.schedule.steps =
        arguments.next().map_or(Ok(settings.schedule.steps), |n| n.parse())?;
    let seeds = arguments.next().map_or(Ok(4), |n| n.parse())?;

    let (gpu, size) = (Gpu::new()?, settings.recipe.generator.size);
    let open = |split| Dataset::procedural(split, size, &settings.data);
    let (training, validation) = (open("train")?, open("val")?);
    println!("{}", gpu.adapter());
    for seed in 0..seeds {
        for precision in [Precision::Full, Precision::Mixed] {
            (settings.schedule.seed, settings.schedule.precision) = (seed, precision);
            let mut options = Options::new(&gpu, precision);
            options.target.family = (precision == Precision::Mixed).then_some(Family::Matrix);
            let vocabulary = training.vocabulary().clone();
            let mut trainer =
                Trainer::new(&gpu, options, settings.clone(), vocabulary.len(), None)?;
            for step in 0..settings.schedule.steps {
                trainer.step(step, &settings.batch(&training, step)?)?;
            }
            let (architecture, arrays) = (settings.recipe.generator.clone(), trainer.average()?);
            let model = Model::new(architecture, vocabulary, arrays);
            let scores =
                evaluate_layouts(&gpu, model.into(), &validation, None, usize::MAX)?.model.named();
            let listed: Vec<_> = scores.iter().map(|(name, x)| format!("{name} {x:.3}")).collect();
            let skipped = trainer.skipped_steps()?;
            println!("seed {seed}, {precision:?}: {}, {skipped} steps skipped", listed.join(", "));
        }
    }
    Ok(())
}
