//! Steps that send live values through forms that are valid, but that front ends seldom write.

mod add_empty_access_chain;
mod budget;
mod chains;
mod counter;
mod detour_through_array_loops;
mod detour_through_counted_loop;
mod nest;
mod opaque;
mod pass_through_call;
mod pass_through_inserts;
mod pass_through_output;
mod pass_through_phi;
mod pass_through_private_state;
mod pass_through_select;
mod pass_through_shuffles;
mod pass_through_snapshot;
mod pass_through_twin;
mod pass_through_variable;
mod replace_constant_with_initializer;
mod replace_constant_with_spec_composite;
#[cfg(test)]
mod samples;
mod split_access_chain;
mod state_alignment;
mod store_by_atomic_update;

use super::Family;
use crate::Transformation;
use add_empty_access_chain::AddEmptyAccessChain;
use detour_through_array_loops::DetourThroughArrayLoops;
use detour_through_counted_loop::DetourThroughCountedLoop;
use pass_through_call::PassThroughCall;
use pass_through_inserts::PassThroughInserts;
use pass_through_output::PassThroughOutput;
use pass_through_phi::PassThroughPhi;
use pass_through_private_state::PassThroughPrivateState;
use pass_through_select::PassThroughSelect;
use pass_through_shuffles::PassThroughShuffles;
use pass_through_snapshot::PassThroughSnapshot;
use pass_through_twin::PassThroughTwin;
use pass_through_variable::PassThroughVariable;
use replace_constant_with_initializer::ReplaceConstantWithInitializer;
use replace_constant_with_spec_composite::ReplaceConstantWithSpecComposite;
use split_access_chain::SplitAccessChain;
use state_alignment::StateAlignment;
use store_by_atomic_update::StoreByAtomicUpdate;

pub(crate) const FAMILY: Family = Family {
    kinds: &[
        &PassThroughInserts::KIND,
        &PassThroughSelect::KIND,
        &PassThroughPhi::KIND,
        &PassThroughCall::KIND,
        &PassThroughPrivateState::KIND,
        &PassThroughVariable::KIND,
        &PassThroughSnapshot::KIND,
        &PassThroughTwin::KIND,
        &ReplaceConstantWithInitializer::KIND,
        &ReplaceConstantWithSpecComposite::KIND,
        &DetourThroughCountedLoop::KIND,
        &DetourThroughArrayLoops::KIND,
        &StoreByAtomicUpdate::KIND,
        &SplitAccessChain::KIND,
        &AddEmptyAccessChain::KIND,
        &PassThroughShuffles::KIND,
        &StateAlignment::KIND,
        &PassThroughOutput::KIND,
    ],
    passes: &[
        &pass_through_inserts::PASS,
        &pass_through_select::PASS,
        &pass_through_phi::PASS,
        &pass_through_call::PASS,
        &pass_through_private_state::PASS,
        &pass_through_variable::PASS,
        &pass_through_snapshot::PASS,
        &pass_through_twin::PASS,
        &replace_constant_with_initializer::PASS,
        &replace_constant_with_spec_composite::PASS,
        &detour_through_counted_loop::PASS,
        &detour_through_array_loops::PASS,
        &store_by_atomic_update::PASS,
        &split_access_chain::PASS,
        &add_empty_access_chain::PASS,
        &pass_through_shuffles::PASS,
        &state_alignment::PASS,
        &pass_through_output::PASS,
    ],
    final_passes: &[],
};
