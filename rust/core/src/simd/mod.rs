//! What the numeric kernels share: the SIMD level, aligned buffers and vector maths.

mod buffer;
mod real;
pub mod vectors;

use std::sync::LazyLock;

pub use buffer::{Buffer, LANES, padded};
pub use fearless_simd::Level;
pub use real::Real;

/// The levels that this processor can run, widest first, with their names.
pub fn levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let wider = [
        best.as_avx512().map(|token| ("avx512", Level::Avx512(token))),
        best.as_avx2().map(|token| ("avx2", Level::Avx2(token))),
        best.as_sse4_2().map(|token| ("sse4.2", Level::Sse4_2(token))),
    ];
    #[cfg(target_arch = "aarch64")]
    let wider = [best.as_neon().map(|token| ("neon", Level::Neon(token)))];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
    let wider = [Some(("native", best))];
    wider.into_iter().flatten().chain([("baseline", Level::baseline())]).collect()
}

static CHOSEN: LazyLock<Level> = LazyLock::new(|| {
    let (levels, wanted) = (levels(), std::env::var("EQSIFT_SIMD").unwrap_or_default());
    levels.iter().find(|(name, _)| *name == wanted).unwrap_or(&levels[0]).1
});

/// The level in use: the widest, or the one that `EQSIFT_SIMD` names if this processor has it.
pub fn level() -> Level {
    *CHOSEN
}

/// The level for so few float32 values. Where half of the widest vector holds them, the half is quicker.
#[inline]
#[allow(unused_variables)]
pub fn level_for(values: usize) -> Level {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if let Some(half) = level().as_avx2().filter(|_| 2 * values <= LANES) {
        return Level::Avx2(half);
    }
    level()
}
