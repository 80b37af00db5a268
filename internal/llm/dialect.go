package llm

// Mode is how a model is held to the shape of its answer.
type Mode string

// The output modes, strongest first.
const (
	JSONSchema Mode = "json_schema"
	Tool       Mode = "tool"
	JSONObject Mode = "json_object"
	Text       Mode = "text"
)

// Parameter names a part of a request that an endpoint may refuse.
type Parameter string

// The parameters that Winnow can do without, or spell another way.
const (
	// ParamOutput is the output mode in any form: response_format, tools or the schema in them.
	ParamOutput              Parameter = "output"
	ParamMaxTokens           Parameter = "max_tokens"
	ParamMaxCompletionTokens Parameter = "max_completion_tokens"
	ParamTemperature         Parameter = "temperature"
	// ParamOutputCap is the size of Request.MaxOutputTokens: the endpoint knows the
	// field and finds its value too large, so spelling it the other way mends nothing.
	ParamOutputCap Parameter = "max_output_tokens"
)

// Dialect is the way of asking that an endpoint accepts.
type Dialect struct {
	Mode Mode
	// CapField is ParamMaxTokens or ParamMaxCompletionTokens.
	CapField        Parameter
	OmitTemperature bool
}
