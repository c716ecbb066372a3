package procgen_test

import (
	"fmt"

	"github.com/dqn/dqn/envwrap/procgen"
)

func ExampleConfig_Validate() {
	fmt.Println(procgen.Config{Game: "maze", Mode: "memory"}.Validate())
	fmt.Println(procgen.Config{Game: "maze", Mode: "extreme"}.Validate())
	fmt.Println(procgen.Config{Game: "pong", Mode: "easy"}.Validate())
	// Output:
	// <nil>
	// maze has no mode "extreme"; it has easy, hard, memory
	// no Procgen game is called "pong"
}
