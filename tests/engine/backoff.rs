use std::collections::BTreeSet;

use indoubt_tests::for_all;
use policy_core::{Backoff, Jitter, Ratio, Rng, Span};
use proptest::prelude::*;
use proptest::sample::select;

use crate::{ms, test};

#[test]
fn without_jitter_delays_double() {
    let delays: Vec<_> = Backoff::new(ms(50), ms(2_000), Jitter::None).delays(0).take(3).collect();
    assert_eq!(delays, [ms(50), ms(100), ms(200)]);
}

#[test]
fn a_fractional_multiplier_compounds() {
    let backoff =
        Backoff::new(ms(100), ms(9_000), Jitter::None).with_multiplier(Ratio::percent(150));
    assert!(backoff.delays(0).take(4).eq([ms(100), ms(150), ms(225), Span::from_micros(337_500)]));
}

#[test]
fn each_jitter_draws_from_its_own_range() {
    let range = |jitter| Backoff::new(ms(100), ms(9_000), jitter).range(2, ms(250));
    assert_eq!(range(Jitter::None), (ms(400), ms(400)));
    assert_eq!(range(Jitter::Full), (ms(0), ms(400)));
    assert_eq!(range(Jitter::Equal), (ms(200), ms(400)));
    assert_eq!(range(Jitter::Decorrelated), (ms(100), ms(750)));
    assert_eq!(range(Jitter::Symmetric), (ms(200), ms(600)));
}

#[test]
fn huge_attempt_numbers_neither_overflow_nor_collapse() {
    for &jitter in Jitter::ALL {
        for multiplier in [150, 200, 1_000].map(Ratio::percent) {
            for retry in [32, 63, 64, 1_025, u32::MAX] {
                let backoff = Backoff::new(ms(50), ms(3_000), jitter).with_multiplier(multiplier);
                assert_eq!(backoff.range(retry, Span::MAX).1, ms(3_000), "{jitter} at {retry}");
            }
        }
    }
}

#[test]
fn the_maximum_bounds_every_jitter() {
    for &jitter in Jitter::ALL {
        let backoff = Backoff::new(ms(800), ms(1_200), jitter);
        let longest = (0..200).flat_map(|seed| backoff.delays(seed).take(6)).max().unwrap();
        assert!((ms(1_150)..=ms(1_200)).contains(&longest), "{jitter}: {longest}");
    }
}

#[test]
fn delays_stay_spread_out_at_the_cap() {
    for jitter in [Jitter::Full, Jitter::Equal, Jitter::Decorrelated, Jitter::Symmetric] {
        let backoff = Backoff::new(ms(100), ms(1_000), jitter);
        let delays: Vec<_> = (0..1_000).map(|seed| backoff.delays(seed).nth(20).unwrap()).collect();
        let near_cap = delays.iter().filter(|delay| **delay > ms(990)).count();
        assert!(near_cap < 40, "{jitter}: {near_cap} piled up");
        assert!(delays.iter().collect::<BTreeSet<_>>().len() > 990, "{jitter}");
    }
}

#[test]
fn the_generator_is_splitmix64_on_every_target() {
    let mut rng = Rng::new(0);
    assert_eq!([rng.next_u64(), rng.next_u64()], [0xE220_A839_7B1D_CDAF, 0x6E78_9E6A_A1B9_65F4]);
}

#[test]
fn any_settings_give_a_delay_within_the_maximum() {
    let inputs = (any::<[u64; 4]>(), any::<[u32; 2]>(), select(Jitter::ALL), 0..64_u32);
    for_all(1_000, inputs, |([base, max, previous, seed], [retry, multiplier], jitter, shift)| {
        let [base, max, previous] = [base >> shift, max, previous].map(Span::from_micros);
        let backoff =
            Backoff::new(base, max, jitter).with_multiplier(Ratio::from_millionths(multiplier));
        let (low, high) = backoff.range(retry, previous);
        let delay = backoff.delay(retry, previous, &mut Rng::new(seed));
        assert!(low <= delay && delay <= high && high <= max);
    });
}
