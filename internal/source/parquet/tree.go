package parquet

import (
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// A shape is what a node is in JSON.
type shape int

const (
	scalar  shape = iota
	object        // of its children
	wrapper       // whatever its only child is
	entry         // a key of a map, and its value
)

// A node is an element of the file's schema.
type node struct {
	name               string
	shape              shape
	optional, repeated bool
	children           []*node
	// definition and repetition are the levels at which a value has this node, and at which it repeats it.
	definition, repetition int
	// firstLeaf and endLeaf are the range of the stored columns below it.
	firstLeaf, endLeaf int

	appendScalar appender
	isBinary     bool
	isInteger    bool
	hasVariant   bool
}

func newTree(file *parquet.File) *node {
	builder := treeBuilder{elements: file.Metadata().Schema}
	return builder.build(file.Root())
}

// A treeBuilder follows the library's columns through the schema's elements, which have types that it does not pass on.
type treeBuilder struct {
	elements []format.SchemaElement
	leaves   int
}

func (b *treeBuilder) build(column *parquet.Column) *node {
	element := b.elements[0]
	b.elements = b.elements[1:]
	n := &node{
		name: column.Name(), optional: column.Optional(), repeated: column.Repeated(),
		definition: column.MaxDefinitionLevel(), repetition: column.MaxRepetitionLevel(), firstLeaf: b.leaves,
	}
	_, n.hasVariant = element.LogicalType.Value.(*format.VariantType)
	for _, child := range column.Columns() {
		built := b.build(child)
		n.children, n.hasVariant = append(n.children, built), n.hasVariant || built.hasVariant
	}
	if column.Leaf() {
		b.leaves++
		n.appendScalar, n.isBinary = appenderOf(column.Type(), element)
		_, n.isInteger = logicalType(column.Type()).(*format.IntType)
	} else {
		n.shapeGroup(column.Type(), element)
	}
	n.endLeaf = b.leaves
	return n
}

// shapeGroup follows the format's rules for lists and maps, including those for files of older writers.
func (n *node) shapeGroup(typ parquet.Type, element format.SchemaElement) {
	n.shape = object
	if len(n.children) != 1 || !n.children[0].repeated {
		return
	}
	item, logical := n.children[0], logicalType(typ)
	_, isList := logical.(*format.ListType)
	_, isMap := logical.(*format.MapType)
	isMap = isMap || element.ConvertedType.Valid && element.ConvertedType.V == deprecated.MapKeyValue
	switch {
	case isMap && len(item.children) == 2:
		n.shape, item.shape = wrapper, entry
	case isMap, isList: // a map with no values is a list of its keys
		n.shape = wrapper
		if len(item.children) == 1 && !item.children[0].repeated && item.name != "array" && !strings.HasSuffix(item.name, "_tuple") {
			item.shape = wrapper
		}
	}
}

func logicalType(typ parquet.Type) format.LogicalTypeValue {
	if logical := typ.LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}
