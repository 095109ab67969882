// Checks a bare history with Porcupine, key by key, for the benchmark. Exits as `quorate check` does.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/anishathalye/porcupine"
)

const (
	timeLimit   = 300 * time.Second
	memoryLimit = 14_000_000_000
)

type line struct {
	Op, Key, Outcome     string
	Value, Expect, Found *string
	Swapped              bool
	Start                int64 `json:"start_ns"`
	End                  int64 `json:"end_ns"`
}

// Values are numbered, so that a step compares integers. 0 is the absent key.
type call struct {
	op                   string
	value, expect, found int
	unknown, swapped     bool
}

func step(state, input, _ any) (bool, any) {
	held, c := state.(int), input.(*call)
	switch {
	case c.op == "get":
		return held == c.value, state
	case c.op == "put":
		return true, c.value
	case held == c.expect:
		return c.unknown || c.swapped, c.value
	default:
		return c.unknown || !c.swapped && (c.found == 0 || c.found == held), state
	}
}

func read(path string) (keys [][]porcupine.Operation) {
	file, err := os.Open(path)
	if err != nil {
		stop(err)
	}
	values, places := map[string]int{}, map[string]int{}
	number := func(text *string) int {
		if text == nil {
			return 0
		}
		if values[*text] == 0 {
			values[*text] = len(values) + 1
		}
		return values[*text]
	}
	for decoder := json.NewDecoder(bufio.NewReader(file)); decoder.More(); {
		var l line
		if err := decoder.Decode(&l); err != nil {
			stop(err)
		}
		unknown := l.Outcome == "unknown"
		if l.Outcome == "refused" || unknown && l.Op == "get" {
			continue
		}
		if unknown {
			l.End = math.MaxInt64
		}
		if _, known := places[l.Key]; !known {
			places[l.Key], keys = len(keys), append(keys, nil)
		}
		input := &call{l.Op, number(l.Value), number(l.Expect), number(l.Found), unknown, l.Swapped}
		place := places[l.Key]
		keys[place] = append(keys[place], porcupine.Operation{Input: input, Call: l.Start, Return: l.End})
	}
	return keys
}

func stop(cause any) {
	fmt.Println("ERROR", cause)
	os.Exit(2)
}

// The collector's limit is a soft one, so this enforces it.
func watchMemory() {
	sample := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for range time.Tick(10 * time.Millisecond) {
		if metrics.Read(sample); sample[0].Value.Uint64()-sample[1].Value.Uint64() > memoryLimit {
			stop("memory limit")
		}
	}
}

func main() {
	if len(os.Args) != 2 {
		stop("usage: porcupine HISTORY.jsonl")
	}
	debug.SetMemoryLimit(memoryLimit * 9 / 10)
	go watchMemory()
	time.AfterFunc(timeLimit, func() { stop("time limit") })
	model := porcupine.Model{
		Init: func() any { return 0 },
		Step: step,
		Hash: func(state any) uint64 { return uint64(state.(int)) },
	}
	// One key at a time, so that each has all the memory.
	for _, key := range read(os.Args[1]) {
		if !porcupine.CheckOperations(model, key) {
			fmt.Println("FAIL")
			os.Exit(1)
		}
	}
	fmt.Println("PASS")
}
