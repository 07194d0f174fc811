//! Steps that make and reshape loops.

mod add_exchange_loop;
mod close_loop;
mod copies;
mod move_into_continue;
mod move_out_of_continue;
mod peel_loop;
mod rotate_loop;
#[cfg(test)]
mod samples;
mod shape;
mod strand_continue;
mod unroll_loop;
mod wrap_in_loop;

use super::Family;
use crate::Transformation;

pub(crate) use add_exchange_loop::AddExchangeLoop;
pub(crate) use close_loop::CloseLoop;
pub(crate) use move_into_continue::MoveIntoContinue;
pub(crate) use move_out_of_continue::MoveOutOfContinue;
pub(crate) use peel_loop::PeelLoop;
pub(crate) use rotate_loop::RotateLoop;
pub(crate) use strand_continue::StrandContinue;
pub(crate) use unroll_loop::UnrollLoop;
pub(crate) use wrap_in_loop::WrapInLoop;

pub(crate) const FAMILY: Family = Family {
    kinds: &[
        &AddExchangeLoop::KIND,
        &CloseLoop::KIND,
        &MoveIntoContinue::KIND,
        &MoveOutOfContinue::KIND,
        &PeelLoop::KIND,
        &RotateLoop::KIND,
        &StrandContinue::KIND,
        &UnrollLoop::KIND,
        &WrapInLoop::KIND,
    ],
    passes: &[
        &add_exchange_loop::PASS,
        &close_loop::PASS,
        &move_into_continue::PASS,
        &move_out_of_continue::PASS,
        &peel_loop::PASS,
        &rotate_loop::PASS,
        &strand_continue::PASS,
        &unroll_loop::PASS,
        &wrap_in_loop::PASS,
    ],
    final_passes: &[],
};
