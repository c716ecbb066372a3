// Package replay is an experience replay for several actors, with exact multi-step windows.
//
// A frame is an opaque byte string of fixed size. Each is stored once, compressed, in memory that
// the garbage collector does not see; stacks of frames and both ends of a window are rebuilt when
// read. The oldest transitions leave by count, so compression never changes what is sampled.
//
// Every step starts one transition. Its window runs k = min(n, steps to the next terminal step or
// to the episode's end) steps, and gives
//
//	Return   = r₀ + γr₁ + … + γᵏ⁻¹rₖ₋₁
//	Discount = 0 after a terminal step, otherwise γᵏ
//
// A [Buffer] also keeps each episode's level and actions. They are all that its [State] needs to
// say about frames: [Buffer.Restore] plays the episodes again and verifies the result.
package replay
