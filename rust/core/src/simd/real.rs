//! One face for the float32 and float64 vector functions of `elem-simd-math`.

use elem_simd_math::{f32x, f64x};
use fearless_simd::{Simd, SimdFloatElement};

macro_rules! real {
    ($($name:ident = $tier:ident::$kernel:ident),*) => {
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
        real!(@implement f32, f32x, $($name = $tier::$kernel),*);
        real!(@implement f64, f64x, $($name = $tier::$kernel),*);
    };
    (@implement $float:ty, $module:ident, $($name:ident = $tier:ident::$kernel:ident),*) => {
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
                    $module::$tier::$kernel(simd, lanes)
                }
            )*
        }
    };
}

// The deterministic kernels give a row the same value whichever rows share its vector.
real!(
    exp = u10::exp,
    log = u35::log,
    sin = u35::sin_deterministic,
    cos = u35::cos_deterministic,
    tan = u35::tan_deterministic,
    tanh = u35::tanh,
    asin = u35::asin,
    acos = u35::acos,
    atan = u35::atan,
    erf = u10::erf,
    logistic = activation::sigmoid
);
