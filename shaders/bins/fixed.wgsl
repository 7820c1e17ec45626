{# Sums of `f32` in fixed point. Integer additions do not depend on their order, so atomic ones repeat their bits.

   A sum is three words: an unsigned fraction, a signed whole part, and how often that has overflowed. Its unit is set by a
   `top` exponent: a number with that has 30 bits in the whole part, so most additions change no other word.

   Each bin has two sums. Numbers of the usual size share one top, which is guessed from a sample, and lose no bit. The
   outliers have that of the largest among them in their bin. #}
{% include "span.wgsl" %}

// Whether there is any outlier, and the usual top. Then come the planes, with a word for each bin.
const ANY_OUTLIER = 0u;
const USUAL_TOP = 1u;

// The first plane of each sum, and that of the outliers' tops.
const USUAL = 0u;
const TOPS = 3u;
const OUTLIERS = 4u;

// The exponent of infinities and NaN. Under this top the fraction counts those that may be above 0, and the whole part
// those that may be below.
const SPECIAL = 255u;

fn word_of(plane: u32, bin: u32) -> u32 {
    return 2u + plane * params.bins + bin;
}

