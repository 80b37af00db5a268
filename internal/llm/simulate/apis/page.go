package apis

import (
	"slices"
	"strconv"

	"winnow/internal/lists"
)

// page cuts one page from a list: the items after the one whose id is after. sizeKey names the size in the query.
func page[T any](c *call, all []T, id func(T) string, after, sizeKey string, defaultSize int) (items []T, more bool) {
	size, err := strconv.Atoi(c.r.URL.Query().Get(sizeKey))
	if err != nil || size < 1 {
		size = defaultSize
	}
	if c.options.PageSize > 0 {
		size = min(size, c.options.PageSize)
	}
	all = all[1+slices.IndexFunc(all, func(item T) bool { return id(item) == after }):]
	return all[:min(size, len(all))], len(all) > size
}

// listOf is a page as OpenAI and Anthropic write it.
func listOf[T any](items []T, more bool, id func(T) string, describe func(T) object) object {
	list := object{"data": lists.Map(items, describe), "has_more": more, "first_id": nil, "last_id": nil}
	if len(items) > 0 {
		list["first_id"], list["last_id"] = id(items[0]), id(items[len(items)-1])
	}
	return list
}
