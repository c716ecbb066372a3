// Package kit holds what agents are built from. The built-in agents need nothing else that is not public, so
// a copy of one is a start for your own; internal/agents/pqn is the shortest.
//
// Most parts come as settings, which an agent declares in its [agent.Definition], and as something that it then
// makes from them for a run:
//
//	ReplaySettings     when an off-policy agent learns, and from which transitions
//	RolloutSettings    the same for an on-policy agent, which collects a Rollout
//	NetworkSettings    the trunk and the heads
//	Exploration        how Q-values become actions, through an Explorer
//	Augmentation       how images are changed, through an Augmenter
//	AuxiliarySettings  further losses, which are the Auxiliaries
//
// A [Meter] sums up what they and the agent measure between two rows of the log.
package kit
