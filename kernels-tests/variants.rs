//! Every variant that the cases plan, for any device, checked without one.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;
use std::sync::LazyLock;

use naga::back::{hlsl, msl, spv};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, Module};
use sceneloom::autograd::{Shape, Tape};
use sceneloom::gpu::{Matrices, Variant, wgpu};
use sceneloom::nn::{AdamSettings, Weights};

use crate::harness::{Case, Choice, gpu};
use crate::*;

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// Those of Apple's and of NVIDIA's GPUs.
const MATRICES: [Matrices; 2] = [
    Matrices { side: 8, subgroup: 32, subgroup_varies: false, workgroup_bytes: 32 << 10 },
    Matrices { side: 16, subgroup: 32, subgroup_varies: false, workgroup_bytes: 48 << 10 },
];

fn cases() -> impl Iterator<Item = Case> {
    let families = [
        channels::cases,
        compose::cases,
        conv::cases,
        custom::cases,
        elementwise::cases,
        epilogue::cases,
        gather::cases,
        look_up::cases,
        loss::cases,
        norm::cases,
        pair_mean::cases,
        planes::cases,
        resample::cases,
        sample::cases,
        source::cases,
        spectral::cases,
        stencil::cases,
    ];
    families.into_iter().flat_map(|cases| cases())
}

static VARIANTS: LazyLock<BTreeSet<Variant>> = LazyLock::new(|| {
    let mut plans = Vec::new();
    for case in cases() {
        for choice in &case.choices {
            plans.extend(MATRICES.map(|matrices| case.plan(choice.options(Some(matrices)))));
        }
    }
    // Noise, texels and the optimiser have tests of their own in place of cases.
    let tape = Tape::new();
    source::record_noise(&tape, 1, 0);
    tape.input(Shape::scalar()).texels(0.0..=1.0);
    for average_decay in [None, Some(0.9)] {
        let settings = AdamSettings { average_decay, ..AdamSettings::default() };
        adam::record(&tape, &Weights::random(0), settings);
    }
    plans.push(tape.plan(Choice::GPU.options(None)));

    let mut variants = BTreeSet::new();
    for plan in plans {
        variants.extend(plan.unwrap().variants().into_iter().cloned());
    }
    variants
});

fn matrix_side(variant: &Variant) -> Option<usize> {
    variant.constants.get("SIDE")?.trim_end_matches('u').parse().ok()
}

struct Language {
    name: &'static str,
    write: fn(&Module, &ModuleInfo) -> Outcome,
    /// The sides of the cooperative matrices that it cannot express.
    lacks: &'static [usize],
}

const LANGUAGES: [Language; 3] = [
    Language {
        name: "SPIR-V",
        write: |module, info| {
            let options = spv::Options { lang_version: (1, 3), ..Default::default() };
            Ok(spv::write_vec(module, info, &options, None).map(drop)?)
        },
        lacks: &[],
    },
    Language {
        name: "MSL",
        write: |module, info| {
            let options = msl::Options { lang_version: (2, 3), ..Default::default() };
            let (_, written) = msl::write_string(module, info, &options, &Default::default())?;
            Ok(written.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?)
        },
        lacks: &[16],
    },
    Language {
        name: "HLSL",
        write: |module, info| {
            let (options, pipeline) = Default::default();
            let written =
                hlsl::Writer::new(String::new(), &options, &pipeline).write(module, info, None)?;
            Ok(written.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?)
        },
        lacks: &[8, 16],
    },
];

/// Every device meets wgpu's default limits. Matrices come with a limit of their own.
fn check_limits(variant: &Variant, module: &Module, info: &ModuleInfo) -> Outcome {
    let limits = wgpu::Limits::default();
    let matrices = MATRICES.iter().find(|matrices| Some(matrices.side) == matrix_side(variant));
    let most_bytes = matrices.map_or(limits.max_compute_workgroup_storage_size, |matrices| {
        matrices.workgroup_bytes as u32
    });

    let entry = module.entry_points.iter().position(|entry| entry.name == variant.entry);
    let uses = info.get_entry_point(entry.ok_or("its entry point is missing")?);
    let (mut buffers, mut bytes) = (0, 0);
    for (_, global) in module.global_variables.iter().filter(|&(name, _)| !uses[name].is_empty()) {
        match global.space {
            AddressSpace::Storage { .. } => buffers += 1,
            AddressSpace::WorkGroup => bytes += module.types[global.ty].inner.size(module.to_ctx()),
            _ => {}
        }
    }
    if buffers > limits.max_storage_buffers_per_shader_stage || bytes > most_bytes {
        return Err(format!("it needs {buffers} buffers and {bytes} workgroup bytes").into());
    }
    Ok(())
}

fn translate(variant: &Variant) -> Outcome {
    let source = variant.source()?;
    let module = naga::front::wgsl::parse_str(&source).map_err(|e| e.emit_to_string(&source))?;
    let capabilities =
        matrix_side(variant).map_or(Capabilities::default(), |_| Capabilities::all());
    let info = Validator::new(ValidationFlags::all(), capabilities)
        .validate(&module)
        .map_err(|error| error.emit_to_string(&source))?;
    check_limits(variant, &module, &info)?;
    for Language { name, write, lacks } in LANGUAGES {
        if matrix_side(variant).is_none_or(|side| !lacks.contains(&side)) {
            write(&module, &info).map_err(|error| format!("{name}: {error}"))?;
        }
    }
    Ok(())
}

#[test]
fn each_validates_fits_the_default_limits_and_translates() {
    for variant in &*VARIANTS {
        translate(variant).unwrap_or_else(|error| panic!("{variant:?}: {error}"));
    }
    println!("{} variants", VARIANTS.len());
}

/// The entry points of a file in `shaders/`, with those of the files that it includes.
fn entry_points(name: &str) -> BTreeSet<String> {
    let path = format!("shaders/{name}.wgsl");
    let text = std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path}: {error}"));
    let own = text
        .split("@compute")
        .skip(1)
        .filter_map(|rest| Some(rest.split_once("fn ")?.1.split_once('(')?.0.to_owned()));
    let includes = text.lines().filter_map(|line| line.strip_prefix("#include "));
    own.chain(includes.flat_map(|name| entry_points(&format!("include/{name}")))).collect()
}

/// Fails unless `variants` have every entry point in `shaders/`, but for the files excused.
#[track_caller]
pub fn assert_all_reached<'a>(
    variants: impl IntoIterator<Item = &'a Variant>,
    is_excused: fn(&str) -> bool,
) {
    let mut written = BTreeSet::new();
    for file in std::fs::read_dir("shaders").unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        if let Some(shader) = name.strip_suffix(".wgsl").filter(|name| !is_excused(name)) {
            written.extend(entry_points(shader).iter().map(|entry| format!("{shader}::{entry}")));
        }
    }
    let reached = variants.into_iter().filter(|variant| !is_excused(variant.shader));
    let reached = reached.map(|v| format!("{}::{}", v.shader, v.entry)).collect();
    let unmatched: Vec<_> = written.symmetric_difference(&reached).collect();
    assert!(unmatched.is_empty(), "{unmatched:?} are not both in shaders/ and reached");
}

#[test]
fn they_reach_every_entry_point() {
    assert_all_reached(&*VARIANTS, |_| false);
}

/// Those that need no extension, and so are for every back end.
fn portable() -> Vec<&'static Variant> {
    VARIANTS.iter().filter(|variant| matrix_side(variant).is_none()).collect()
}

/// Translating is no proof: a back end's own compiler may refuse the result.
#[test]
#[ignore = "`.ci/dx12` runs it, with FXC"]
fn each_compiles_on_the_adapter() -> Outcome {
    gpu().compile(portable())?;
    println!("{} variants compile on {}", portable().len(), gpu().adapter());
    Ok(())
}

#[test]
#[cfg(windows)]
#[ignore = "it needs dxcompiler.dll, which `.ci/dx12` fetches"]
fn each_compiles_with_dxc() -> Outcome {
    assert!(harness::dxc::compile("not HLSL", "main").is_err());
    for variant in portable() {
        let module = naga::front::wgsl::parse_str(&variant.source()?)?;
        let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module)?;
        let options = hlsl::Options {
            shader_model: hlsl::ShaderModel::V6_0,
            zero_initialize_workgroup_memory: false,
            restrict_indexing: variant.shader == "custom",
            force_loop_bounding: variant.shader == "custom",
            ..Default::default()
        };
        let entry_point = Some((naga::ShaderStage::Compute, variant.entry.into()));
        let (mut text, pipeline) = (String::new(), hlsl::PipelineOptions { entry_point });
        let written =
            hlsl::Writer::new(&mut text, &options, &pipeline).write(&module, &info, None)?;
        let entry = written.entry_point_names[0].clone()?;
        harness::dxc::compile(&text, &entry).unwrap_or_else(|error| panic!("{variant:?}: {error}"));
    }
    println!("{} variants compile with DXC", portable().len());
    Ok(())
}

#[test]
#[ignore = "it needs the packages that `.ci/portability` installs"]
fn each_passes_tint() -> Outcome {
    let folder = tempfile::tempdir()?;
    for (number, variant) in portable().iter().enumerate() {
        let name = format!("{}-{}-{number}.wgsl", variant.shader, variant.entry);
        std::fs::write(folder.path().join(name), variant.source()?)?;
    }
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join(".ci/tint/check.ts");
    let status = std::process::Command::new("node").arg(script).arg(folder.path()).status()?;
    assert!(status.success(), "Tint refuses some variants");
    Ok(())
}

#[test]
fn they_take_every_reduction_with_and_without_teams_in_one_stage_and_in_two() {
    let forms = VARIANTS.iter().filter(|variant| variant.entry == "reduce").map(|variant| {
        let is_set = |name: &str| variant.constants[name] == "true";
        (variant.shader, ["TEAMS", "WRITES_PARTIALS", "READS_PARTIALS"].map(is_set))
    });
    let forms: BTreeSet<_> = forms.collect();
    for &(shader, [_, writes, reads]) in &forms {
        for form in [
            [false, writes, reads],
            [true, writes, reads],
            [true, true, false],
            [true, false, false],
        ] {
            assert!(forms.contains(&(shader, form)), "no case takes {shader} with {form:?}");
        }
    }
}

#[test]
fn no_tile_falls_back_on_another() {
    let case = &conv::cases()[0];
    for matrices in MATRICES {
        let variants = conv::every_tile().map(|choice| {
            let plan = case.plan(choice.options(Some(matrices))).unwrap();
            let variants = plan.variants().into_iter().filter(|variant| variant.shader != "sum");
            variants.cloned().collect::<Vec<_>>()
        });
        assert_eq!(variants.collect::<BTreeSet<_>>().len(), conv::every_tile().count());
    }
}

/// Where `SCENELOOM_TEST_MATRICES` is set, none may be left out.
#[test]
fn the_adapter_runs_them_all_or_names_the_rest() -> Outcome {
    let left_out: Vec<Choice> = conv::every_tile().filter(|choice| !choice.runs_here()).collect();
    for choice in &left_out {
        // Unlike `eprintln!`, this is shown when the test passes.
        writeln!(std::io::stderr(), "NOT RUN on {}: conv_matrix [{choice}]", gpu().adapter())?;
    }
    let is_required = std::env::var_os("SCENELOOM_TEST_MATRICES").is_some();
    assert!(left_out.is_empty() || !is_required, "this adapter has no cooperative matrices");
    Ok(())
}
