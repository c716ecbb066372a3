// Package replay is an experience replay buffer with n-step returns, for several actors. An actor is
// one of the environments that are played in parallel.
//
// A frame is an opaque byte string of fixed size. Each is stored once, compressed, in memory that
// the garbage collector does not see; stacks of frames and both ends of a window are rebuilt when
// read. The capacity counts transitions and not bytes, so compression never changes what is sampled.
//
// Every step starts one transition. Its window is the k steps that its return covers, where
// k = min(n, steps to the next terminal step or to the episode's end). The window gives
//
//	Return   = r₀ + γr₁ + … + γᵏ⁻¹rₖ₋₁
//	Discount = 0 after a terminal step, otherwise γᵏ
//
// A [Buffer] also keeps each episode's level and actions, so a saved [State] needs no frames:
// [Buffer.Restore] regenerates them by playing the episodes again, and verifies their checksums.
// For an environment that may not repeat an episode, [Buffer.WithFrames] saves the frames too.
package replay
