package retrieval_test

import (
	"context"
	"fmt"
	"log"

	"github.com/thimble/thimble/retrieval"
)

func Example() {
	ctx := context.Background()
	index, err := retrieval.New(ctx, []retrieval.Document{
		{Name: "lock_door", Text: "Lock a door."},
		{Name: "play_music", Text: "Play a song or an album."},
		{Name: "set_lights", Text: "Turn the lights on or off."},
	}, retrieval.Options{})
	if err != nil {
		log.Fatal(err)
	}
	matches, err := index.Rank(ctx, "turn off the lights and lock up", 2)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(matches[0].Name, matches[1].Name)
	// Output: set_lights lock_door
}
