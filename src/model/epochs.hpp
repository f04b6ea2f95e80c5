// The static structure of a litmus program: its epochs, and which calls of different ranks belong together.
#pragma once

#include "model/program.hpp"

namespace farside::model {

/// Rejects a program with a call outside its epoch, an epoch left open, or a call that lacks its partner.
void check_epochs(const Program& program);

/// The step that opened the MPI epoch in which `step` reaches `target`, or -1 if there is none.
int opener_of(const Program& program, int step, int target);
/// The step that ends the epoch which `opener` begins, or -1.
int closer_of(const Program& program, int opener);
/// The step of rank `peer` that matches this send, receive, post, start or collective call, or -1.
int partner_of(const Program& program, int step, int peer);

bool is_collective(Verb verb);

}  // namespace farside::model
