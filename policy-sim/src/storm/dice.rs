//! Random draws that are the same on every target. `libm` stands in for the platform's maths,
//! whose last bits differ.

use policy_core::{Rng, Span};

pub(super) struct Dice(Rng);

impl Dice {
    /// A stream of its own, so that its draws do not depend on how many the others make.
    pub(super) fn split_from(seeds: &mut Rng) -> Self {
        Self(Rng::new(seeds.next_u64()))
    }

    pub(super) fn index_below(&mut self, count: u32) -> usize {
        self.0.between(0, u64::from(count) - 1) as usize
    }

    pub(super) fn chance(&mut self, probability: f64) -> bool {
        probability > 0.0 && self.unit() <= probability
    }

    pub(super) fn exponential(&mut self, mean: f64) -> f64 {
        -libm::log(self.unit()) * mean
    }

    pub(super) fn exponential_span(&mut self, mean: Span) -> Span {
        rounded(self.exponential(mean.as_micros() as f64))
    }

    /// The size of a normal draw, by the Box-Muller transform.
    pub(super) fn folded_normal_span(&mut self, mean: Span, deviation: Span) -> Span {
        let radius = libm::sqrt(self.exponential(2.0));
        let standard = radius * libm::cos(std::f64::consts::TAU * self.unit());
        rounded((mean.as_micros() as f64 + standard * deviation.as_micros() as f64).abs())
    }

    /// Above zero and at most one, so that its logarithm is finite.
    fn unit(&mut self) -> f64 {
        ((self.0.next_u64() >> 11) + 1) as f64 / (1_u64 << 53) as f64
    }
}

fn rounded(micros: f64) -> Span {
    Span::from_micros((micros + 0.5) as u64)
}
