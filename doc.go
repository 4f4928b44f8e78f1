// Package thimble turns a sentence into calls to Go functions, on the device, with no cgo.
//
//	m, err := thimble.Open(ctx, "smol")
//	defer m.Close()
//	agent, err := thimble.NewAgent(m, []*tools.Tool{setThermostat})
//	reply, err := agent.Complete(ctx, "make it 21 degrees") // proposes calls
//	reply, err = agent.Run(ctx, "make it 21 degrees")       // and runs them
//
// A call that is delivered is valid under its tool's schema. Any other call is withheld, with reasons
// that a program can read and a device can speak. Requests are independent: history exists only in a
// [Conversation]. Requests, descriptions and tool results are plain text, and never become control tokens.
//
// Models and agents are safe for concurrent use, and the package has no global state. The network is
// used only to download a model.
package thimble
