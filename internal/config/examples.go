package config

const (
	defaultNearest = 5
	// maxNearest is far more than gains anything, and keeps what a job stores of its examples small.
	maxNearest = 50
)

// readExamples reads a list of examples, or the settings of a pool. The pool's file is left to the commands that call models.
func (t *taskDraft) readExamples(v value) {
	d := &t.definition
	isPath := !v.IsContainer()
	if !isPath && (v.Kind != mapping || v.Has("document") || v.Has("record")) {
		each(&d.Examples, readExample)(v)
		return
	}
	d.Nearest = defaultNearest
	if isPath {
		t.readExampleFile(v)
		return
	}
	v.read(keys{"file": t.readExampleFile, "nearest": count(&d.Nearest, 1)})
	if d.Nearest > maxNearest {
		v.at("nearest").failf("must be at most %d", maxNearest)
	}
}

func (t *taskDraft) readExampleFile(v value) {
	var path string
	word(&path)(v)
	t.ExampleFile = v.loader.resolve(path)
	v.loader.config.Files = append(v.loader.config.Files, t.ExampleFile)
}
