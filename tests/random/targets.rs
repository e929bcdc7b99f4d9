//! Which GPU a seed's program is compiled for.

use std::sync::LazyLock;

use wavesmith::Target;
use wavesmith::isa::Features;

use crate::dice::Dice;

/// NVIDIA's families differ less than AMD's, so they share this many turns.
const NVIDIA_TURNS: usize = 3;

/// The processors of each turn. Each of AMD's families has one for each size of wave.
pub static TURNS: LazyLock<Vec<Vec<Target>>> = LazyLock::new(|| {
    let (amd, nvidia): (Vec<_>, Vec<_>) = Target::all().partition(|target| matches!(target, Target::Amd(_)));
    let with_lanes = |lanes| amd.iter().filter_map(move |target| target.with_wave_size(lanes));
    let sized: Vec<Target> = with_lanes(64).chain(with_lanes(32)).collect();
    let families = sized.chunk_by(|a, b| a.family() == b.family() && a.wave_size() == b.wave_size());
    families.chain(nvidia.chunks(nvidia.len().div_ceil(NVIDIA_TURNS))).map(<[_]>::to_vec).collect()
});

/// Those that `WAVESMITH_TARGETS` names, or else the one whose turn it is.
pub fn for_seed(seed: u64) -> Vec<Target> {
    static CHOSEN: LazyLock<Option<Vec<Target>>> =
        LazyLock::new(|| Some(std::env::var("WAVESMITH_TARGETS").ok()?.split(',').map(parse).collect()));
    CHOSEN.clone().unwrap_or_else(|| {
        let (round, turn) = (seed as usize / TURNS.len(), &TURNS[seed as usize % TURNS.len()]);
        vec![with_features(turn[round % turn.len()], &mut Dice::new(seed.rotate_left(32)))]
    })
}

fn with_features(target: Target, dice: &mut Dice) -> Target {
    let Target::Amd(mut amd) = target else { return target };
    [amd.xnack, amd.sramecc] = [Features::XNACK, Features::SRAMECC]
        .map(|feature| dice.pick(&[None, Some(false), Some(true)]).filter(|_| amd.has(feature)));
    Target::Amd(amd)
}

/// A target's id, and after a `/` its wave size if that is not the usual one.
fn parse(name: &str) -> Target {
    let (id, lanes) = name.split_once('/').map_or((name, None), |(id, lanes)| (id, Some(lanes.parse().unwrap())));
    let target: Target = id.parse().unwrap();
    lanes.map_or(target, |lanes| target.with_wave_size(lanes).unwrap())
}

pub fn name(target: Target) -> String {
    let is_wide = target.wave_size() == 64 && target.with_wave_size(32).is_some();
    format!("{target}{}", if is_wide { "/64" } else { "" })
}

pub fn name_without_features(target: Target) -> String {
    let Target::Amd(mut amd) = target else { return name(target) };
    (amd.xnack, amd.sramecc) = (None, None);
    name(Target::Amd(amd))
}
