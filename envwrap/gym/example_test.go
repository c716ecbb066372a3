package gym_test

import (
	"fmt"
	"log"

	"github.com/dqn/dqn/envwrap/gym"
)

func Example() {
	pool := gym.NewPool(gym.Config{Atari: gym.StandardAtari("pong"), Stack: 4, Workers: 2})
	env, err := pool.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer env.Close()
	frame, err := env.Start(7)
	fmt.Println(len(frame), err)
}
