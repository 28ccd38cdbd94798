package algo

import (
	"reflect"
	"strings"
)

// A Signature is what a program takes and gives, for those who call it from another language.
type Signature struct {
	Parameters []Parameter `json:"options"`
	// Columns are those that it always gives a vertex. Rows replaces them, if its rows are not vertices.
	Columns []string `json:"columns,omitempty"`
	Rows    []string `json:"rows,omitempty"`
}

// A Parameter is one of a program's flags.
type Parameter struct {
	Name string `json:"name"`
	// Type is "switch", "integer", "number", "numbers", "word", "ids" or "weighted ids".
	Type string `json:"type"`
	// Help has the name of the value in single quotes.
	Help     string   `json:"help"`
	Default  string   `json:"default,omitempty"`
	Choices  []string `json:"choices,omitempty"`
	Required bool     `json:"required,omitempty"`
	// A switch may add Columns, or replace them with Rows.
	Columns []string `json:"columns,omitempty"`
	Rows    []string `json:"rows,omitempty"`
}

var parameterTypes = map[reflect.Type]string{
	reflect.TypeFor[bool]():      "switch",
	reflect.TypeFor[int]():       "integer",
	reflect.TypeFor[*int]():      "integer",
	reflect.TypeFor[float64]():   "number",
	reflect.TypeFor[*float64]():  "number",
	reflect.TypeFor[[]float64](): "numbers",
	reflect.TypeFor[string]():    "word",
	reflect.TypeFor[[]string]():  "ids",
}

// Signature describes the program's flags and columns.
func (p Program) Signature() Signature {
	s := p.kernel.newStep()
	shape := func() (columns, rows []string) {
		names := (&stage{step: s}).wanted()
		if hasRows(s) {
			return nil, names
		}
		return names, nil
	}
	signature := Signature{Parameters: []Parameter{}}
	signature.Columns, signature.Rows = shape()
	for _, o := range optionsOf(s.options()) {
		parameter := Parameter{Name: o.name, Type: parameterTypes[o.value.Type()], Help: o.tag.Get("help"), Default: o.tag.Get("default"), Required: o.required()}
		if of := o.tag.Get("of"); of != "" {
			parameter.Choices = strings.Split(of, ",")
		}
		if setWeights(s.options(), o.name, nil) {
			parameter.Type = "weighted ids"
		}
		if parameter.Type == "switch" && signature.Rows == nil {
			o.value.SetBool(true)
			if parameter.Columns, parameter.Rows = shape(); parameter.Rows == nil {
				parameter.Columns = parameter.Columns[len(signature.Columns):]
			}
			o.value.SetBool(false)
		}
		signature.Parameters = append(signature.Parameters, parameter)
	}
	return signature
}
