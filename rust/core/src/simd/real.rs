//! One face for the float32 and float64 vector functions of `elem-simd-math`.

use elem_simd_math::{f32x, f64x};
use fearless_simd::{Simd, SimdBase, SimdFloatElement};

/// The library's kernels emulate a missing fused multiply-add, which is slower than scalar code.
const fn lacks_fma<S: Simd>() -> bool {
    !cfg!(target_arch = "aarch64") && <S::f64s as SimdBase<S>>::LEN == 2
}

macro_rules! real {
    ($($name:ident = $tier:ident::$kernel:ident or $scalar:expr),*) => {
        /// A float type that formulas can be evaluated in.
        pub trait Real: SimdFloatElement + Send + Sync + 'static {
            /// The nearest value of this type.
            fn of(value: f64) -> Self;
            /// The same value in float64.
            fn widen(self) -> f64;
            $(
                #[doc = concat!("`", stringify!($name), "` of each lane.")]
                fn $name<S: Simd>(simd: S, lanes: Self::Native<S>) -> Self::Native<S>;
            )*
        }
        real!(@implement f32, f32x, $($name = $tier::$kernel or $scalar),*);
        real!(@implement f64, f64x, $($name = $tier::$kernel or $scalar),*);
    };
    (@implement $float:ty, $module:ident, $($name:ident = $tier:ident::$kernel:ident or $scalar:expr),*) => {
        impl Real for $float {
            #[inline(always)]
            fn of(value: f64) -> Self {
                value as $float
            }
            #[inline(always)]
            fn widen(self) -> f64 {
                self as f64
            }
            $(
                #[inline(always)]
                fn $name<S: Simd>(simd: S, lanes: Self::Native<S>) -> Self::Native<S> {
                    if const { lacks_fma::<S>() } {
                        SimdBase::from_fn(simd, |lane| $scalar(lanes[lane] as f64) as $float)
                    } else {
                        $module::$tier::$kernel(simd, lanes)
                    }
                }
            )*
        }
    };
}

// The deterministic kernels give a row the same value whichever rows share its vector.
real!(
    exp = u10::exp or libm::exp,
    log = u35::log or libm::log,
    sin = u35::sin_deterministic or libm::sin,
    cos = u35::cos_deterministic or libm::cos,
    tan = u35::tan_deterministic or libm::tan,
    tanh = u35::tanh or libm::tanh,
    sinh = u35::sinh or libm::sinh,
    cosh = u35::cosh or libm::cosh,
    asin = u35::asin or libm::asin,
    acos = u35::acos or libm::acos,
    atan = u35::atan or libm::atan,
    erf = u10::erf or libm::erf,
    logistic = activation::sigmoid or |x: f64| 1.0 / (1.0 + libm::exp(-x))
);
