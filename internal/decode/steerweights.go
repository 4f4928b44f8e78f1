package decode

// steering is what each cue adds to a logit, by its support. TestFitSteering in the root package prints it.
var steering = [cues][supports]float32{
	writesText:     {-1.0, 0.6, 0, -0.3, 0, 0.6},
	writesOption:   {-1.3, 0.6, 0, 0, 0, 1.9},
	writesUnlisted: {-0.6, -0.2, 0, 0, 0, -0.3},
	writesNumber:   {-0.5, 0, -0.7, -0.6, 0.2, 0.2},
	writesFigure:   {-2.1, 0.8, -0.2, 0.1, 0, 1.5},
	labelOfText:    {-0.4, -0.1, 0, 0, 0, 0.3},
	labelOfNumber:  {-1.1, -0.4, 0, -1.0, 0.3, 0.9},
	moreForOption:  {0.2, 0.5, 0, 0, 0, 1.4},
	moreForNumber:  {-0.2, 0, -0.1, 0, 0.2, 0.3},
	moreForName:    {-1.5, 0, 0, 0, 0.2, 1.0},
	keyOfOption:    {-1.4, 0, 0, 0.4, 0, 0.6},
	keyOfNumber:    {-0.1, 0, -0.2, 0, -0.2, -0.1},
	keyNamed:       {-0.9, 0, 0, 0, -0.1, 0.3},
	keyLabelled:    {-0.4, -0.4, 0, -0.8, -0.3, 1.2},
	moreForLabel:   {-0.3, -0.9, 0, 0.5, -0.4, 1.2},
	skipsKey:       {0, 0, -0.1, -0.4, 0, -1.8},
	callForNumber:  {-0.5, 0, 0, 0, -0.1, -0.6},
	callForRequest: {-0.8, 0, 0, -0.3, -0.5, 0.3},
	firstCall:      {-1.1, -1.0, -1.1, -0.6, -0.6, -0.3},
	namesTool:      {-0.7, -0.5, -0.7, 0.1, 0.6, 1.1},
}
