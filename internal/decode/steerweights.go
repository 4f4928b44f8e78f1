package decode

// steering is what each cue adds to a logit, by its support. TestFitSteering in the root package prints it.
var steering = [cues][supports]float32{
	writesText:     {-0.8, 0.3, 0, -0.4, 0, 0.9},
	writesOption:   {-1.3, 0.7, 0, 0, 0, 1.8},
	writesUnlisted: {-0.5, 0, 0, 0, 0, 0.6},
	writesNumber:   {-0.1, 0, -0.9, -0.8, 0.2, 0.4},
	writesFigure:   {-2.1, 0.4, -0.1, 0.3, 0, 1.5},
	labelOfText:    {-0.5, 0.1, 0, 0.3, 0, 0.1},
	labelOfNumber:  {-1.0, -0.7, 0.3, -1.0, 0, 1.0},
	moreForOption:  {0.4, 0.4, 0, 0, 0, 1.2},
	moreForNumber:  {-0.4, 0, 0, -0.1, 0.2, 0.4},
	moreForName:    {-0.9, 0, 0, 0, 0.2, 1.5},
	keyOfOption:    {-0.5, 0, 0, 0.3, 0, 0.7},
	keyOfNumber:    {-0.2, 0, -0.2, 0, -0.5, -0.1},
	keyNamed:       {-1.2, 0, 0, 0, -0.4, 0.6},
	keyLabelled:    {-0.4, -0.3, 0, -0.1, -0.7, 0.5},
	moreForLabel:   {-0.5, -0.8, 0.1, 0.8, -0.3, 0.8},
	skipsKey:       {0, 0, 0, -0.3, 0, -2.0},
	callForNumber:  {-0.8, 0, 0, 0, -0.4, -0.7},
	callForRequest: {-0.8, 0, 0, -0.2, -0.8, -0.1},
	firstCall:      {-1.2, -0.7, -1.1, -0.7, -0.7, -0.3},
	namesTool:      {0, -0.8, -0.3, 0, 0.4, 0.6},
}
