package pdfium

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"reflect"
	"unicode/utf16"

	gopdfium "github.com/klippa-app/go-pdfium"
	"github.com/samyfodil/wazy/api"
)

// A module calls PDFium's C functions. go-pdfium's own wrappers lock, allocate and register a handle
// on every call, which is too slow for a dozen calls an object.
//
// Pointers, handles, integers and booleans are all ints. The first failure is kept in err, and
// from then on every call returns 0 and every read zeros, so callers check once, at the end.
type module struct {
	ctx       context.Context
	err       error
	memory    api.Memory
	lookUp    reflect.Value
	functions map[string]api.Function
	stack     [10]uint64
	// out is room for what a function returns through pointers.
	out int
	// fetched counts the bytes of strings taken out for a page, since a small file can use a long one many times.
	fetched int
}

const (
	outSize    = 64
	maxFetched = 64 << 20
)

var errMemory = errors.New("out of memory")

func newModule(ctx context.Context, instance gopdfium.Pdfium) *module {
	// go-pdfium hands out its implementation, but as a type that cannot be imported.
	exports := reflect.ValueOf(instance.GetImplementation()).Elem().FieldByName("Module")
	m := &module{
		ctx:       ctx,
		memory:    exports.MethodByName("Memory").Call(nil)[0].Interface().(api.Memory),
		lookUp:    exports.MethodByName("ExportedFunction"),
		functions: map[string]api.Function{},
	}
	m.out = m.allocate(outSize)
	return m
}

func (m *module) call(name string, args ...int) int {
	if m.err == nil {
		m.err = m.ctx.Err()
	}
	if m.err != nil {
		return 0
	}
	function, known := m.functions[name]
	if !known {
		function = m.lookUp.Call([]reflect.Value{reflect.ValueOf(name)})[0].Interface().(api.Function)
		m.functions[name] = function
	}
	for i, arg := range args {
		m.stack[i] = uint64(uint32(arg))
	}
	if m.err = function.CallWithStack(m.ctx, m.stack[:]); m.err != nil {
		return 0
	}
	return int(int32(m.stack[0]))
}

// is calls a function that returns a boolean.
func (m *module) is(name string, args ...int) bool { return m.call(name, args...) > 0 }

// floatArg passes a float to call.
func floatArg(f float32) int { return int(math.Float32bits(f)) }

func (m *module) fail(err error) {
	if m.err == nil {
		m.err = err
	}
}

// allocate returns zeroed memory.
func (m *module) allocate(size int) int {
	pointer := m.call("calloc", max(size, 1), 1)
	if pointer == 0 {
		m.fail(errMemory)
	}
	return pointer
}

func (m *module) free(pointer int) { m.call("free", pointer) }

// put copies data into new memory, with a zero after it.
func (m *module) put(data []byte) int {
	pointer := m.allocate(len(data) + 1)
	copy(m.view(pointer, len(data)), data)
	return pointer
}

// view is valid until the next call, and is empty after a failure.
func (m *module) view(pointer, size int) []byte {
	data, ok := m.memory.Read(uint32(pointer), uint32(size))
	if !ok || m.err != nil {
		m.fail(errMemory)
		return nil
	}
	return data
}

// putOut writes the floats of a structure to out, and returns its address.
func (m *module) putOut(values ...float32) int {
	for i, value := range values {
		m.memory.WriteFloat32Le(uint32(m.out+4*i), value)
	}
	return m.out
}

// outInt returns the 32-bit integer at an index of out.
func (m *module) outInt(index int) int {
	value, _ := m.memory.ReadUint32Le(uint32(m.out + 4*index))
	if m.err != nil {
		return 0
	}
	return int(int32(value))
}

func (m *module) outFloat(index int) float32 { return math.Float32frombits(uint32(m.outInt(index))) }

// fetch asks fill for a size, and then for that many bytes.
func (m *module) fetch(fill func(buffer, size int) (needed int)) []byte {
	size := fill(0, 0)
	if size <= 0 {
		return nil
	}
	if m.fetched += size; m.fetched > maxFetched {
		m.fail(errMemory)
	}
	buffer := m.allocate(size)
	defer m.free(buffer)
	fill(buffer, size)
	return append([]byte(nil), m.view(buffer, size)...)
}

// bytes calls a function whose last parameters are a buffer, its size and a pointer to the size needed.
func (m *module) bytes(name string, args ...int) []byte {
	return m.fetch(func(buffer, size int) int {
		if !m.is(name, append(args, buffer, size, m.out)...) {
			return 0
		}
		return m.outInt(0)
	})
}

// text calls a function whose last parameters are a buffer for UTF-16 and its size.
func (m *module) text(name string, args ...int) string {
	data := m.fetch(func(buffer, size int) int { return m.call(name, append(args, buffer, size)...) })
	return decodeUTF16(data[:max(len(data)-2, 0)], binary.LittleEndian)
}

func decodeUTF16(data []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}
