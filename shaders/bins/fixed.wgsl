{# Sums of `f32` in fixed point. Integer additions do not depend on their order, so atomic ones repeat their bits.

   A sum is three words: an unsigned fraction, a signed whole part, and how often that has overflowed. Its unit is set by a
   `top` exponent: a number with that has 30 bits in the whole part, so most additions change no other word.

   With atomics of 64 bits, the two upper words in device memory are one signed number instead. No lane then has to wait for
   what an addition found there.

   Each bin has two sums. Numbers of the usual size share one top, which is guessed from a sample, and lose no bit. The
   outliers have that of the largest among them in their bin. #}
{% include "span.wgsl" %}

// One buffer has whether there is any outlier, the usual top, and from its second quad on each bin's top of outliers and each
// sum's fraction. The other has the two upper words of each sum.
const ANY_OUTLIER = 0u;
const USUAL_TOP = 1u;

// The exponent of infinities and NaN. Under this top the fraction counts those that may be above 0, and the whole part
// those that may be below.
const SPECIAL = 255u;

// The number of a bin's second sum is this much above that of its first, which is the bin's own. It is whole quads.
fn to_outliers() -> u32 {
    return (params.bins + 3u) & ~3u;
}

fn top_word(bin: u32) -> u32 {
    return 4u + bin;
}

{% if not is_wide %}
// The overflows follow the whole parts and do not lie between them, so that the words that most additions change are close.
fn whole_word(sum: u32) -> u32 {
    return sum + select(0u, to_outliers(), sum >= to_outliers());
}

{% endif %}
fn fraction_word(sum: u32) -> u32 {
    return 4u + to_outliers() + sum;
}

