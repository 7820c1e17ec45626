//! What a reduction carries along. The shaders' side of this is `shaders/reduce/state.wgsl`.

use crate::element::Type;
use crate::template::{Value, context};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Reduction {
    Sum,
    Mean,
    /// The square root of the sum.
    Root,
    Product,
    Minimum,
    Maximum,
    All,
    Any,
    ArgMinimum,
    ArgMaximum,
    Variance,
    Deviation,
    /// The mean that a variance is measured from. It is no sum, so it does not overflow.
    Centre,
    /// The mean and the variance, as the parts of a complex number.
    Moments,
    /// In the same way, the maximum and the sum of the exponentials of the distances from it.
    Exponentials,
    /// The map `y -> a * y + b`, of the code's two outputs. Unlike the others, it depends on the order.
    Affine,
}

impl Reduction {
    /// Whether the result is one of the elements, or its position.
    pub fn picks(self) -> bool {
        matches!(self, Self::Minimum | Self::Maximum) || self.finds_position()
    }

    /// Whether its code has each element's position as a second output.
    pub fn finds_position(self) -> bool {
        matches!(self, Self::ArgMinimum | Self::ArgMaximum)
    }
}

#[derive(Clone, Copy, Hash)]
pub(crate) struct State {
    pub reduction: Reduction,
    pub value: Type,
    pub output: Type,
}

impl State {
    /// Its size in a buffer or in workgroup memory.
    pub fn bytes(self) -> u32 {
        let value = self.value.size().max(4);
        value
            * match self.reduction {
                Reduction::Variance | Reduction::Deviation | Reduction::Centre | Reduction::Moments
                    if !self.value.is_complex() =>
                {
                    3
                }
                Reduction::Variance
                | Reduction::Deviation
                | Reduction::Centre
                | Reduction::Exponentials
                | Reduction::Affine => 2,
                reduction => 1 + u32::from(reduction.finds_position()),
            }
    }

    pub fn context(self) -> Value {
        context! { reduction => format!("{:?}", self.reduction), value => self.value.context(), output => self.output.context() }
    }
}
