package apis

import (
	"cmp"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"winnow/internal/lists"
)

const geminiFilePrefix = "files/"

var geminiFileID = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?$`)

func geminiFileRoutes() []route {
	return []route{
		on("POST /upload/v1beta/files", Upload, uploadToGemini),
		on("PUT /upload/v1beta/files", Upload, uploadToGemini),
		on("POST /upload/v1/files", Files, func(c *call) *response {
			return c.refuse(http.StatusNotFound, "The API version v1 has no files. End base_url in /v1beta.")
		}),
		on("GET /v1beta/files", Files, func(c *call) *response {
			return googlePage(c, "files", c.fileListing(), fileID, c.geminiFile)
		}),
		on("GET /v1beta/files/*", Files, ofGeminiFile(func(c *call, f *file) *response { return ok(c.geminiFile(f)) })),
		on("DELETE /v1beta/files/*", Delete, ofGeminiFile(func(c *call, f *file) *response {
			c.remove(f.id)
			return ok(object{})
		})),
		on("GET /v1beta/files/*:download", Results, func(c *call) *response {
			if c.batch == nil || c.batch.state != Completed {
				return c.noGeminiFile(c.name)
			}
			return download(c.batch.results)
		}),
	}
}

// noGeminiFile is a 403, and not a 404.
func (c *call) noGeminiFile(id string) *response {
	return c.refuse(http.StatusForbidden, "You do not have permission to access the File %s or it may not exist.", id)
}

// ofGeminiFile refuses even a batch's file of results, whose id is too long. That file goes with its batch.
func ofGeminiFile(handle func(*call, *file) *response) func(*call) *response {
	return func(c *call) *response {
		if !geminiFileID.MatchString(c.name) {
			return c.badGeminiFileID()
		}
		if f := c.fileNamed(gemini, c.name); f != nil {
			return handle(c, f)
		}
		return c.noGeminiFile(c.name)
	}
}

func (c *call) badGeminiFileID() *response {
	return c.refuse(http.StatusBadRequest, "File ID (name excluding 'files/') cannot be more than 40 characters, which are lowercase alphanumeric or dashes.")
}

// uploadToGemini speaks the resumable protocol: one call to start, and then the bytes in one call or more.
func uploadToGemini(c *call) *response {
	command, session := c.r.Header.Get("X-Goog-Upload-Command"), c.r.URL.Query().Get("upload_id")
	if command == "start" {
		return startGeminiUpload(c)
	}
	f := c.uploads[session]
	switch {
	case f == nil:
		return c.refuse(http.StatusNotFound, "There is no such upload.")
	case c.r.Header.Get("X-Goog-Upload-Offset") != strconv.Itoa(len(f.content)):
		return c.refuse(http.StatusBadRequest, "X-Goog-Upload-Offset must be %d.", len(f.content))
	}
	if f.content = append(f.content, c.body...); !strings.Contains(command, "finalize") {
		return &response{status: http.StatusOK, header: http.Header{"X-Goog-Upload-Status": {"active"}}}
	}
	delete(c.uploads, session)
	if c.fileNamed(gemini, f.id) != nil {
		return c.refuse(http.StatusConflict, "%s already exists.", f.id)
	}
	r := ok(object{"file": c.geminiFile(c.store(f))})
	r.header = http.Header{"X-Goog-Upload-Status": {"final"}}
	return r
}

func startGeminiUpload(c *call) *response {
	var req struct {
		File struct {
			Name        string `json:"name"`
			DisplayName string `json:"displayName"`
		} `json:"file"`
	}
	err := readGoogle(c.body, &req)
	id := cmp.Or(strings.TrimPrefix(req.File.Name, geminiFilePrefix), newID(""))
	switch {
	case err != nil || c.r.Header.Get("X-Goog-Upload-Protocol") != "resumable":
		return c.refuse(http.StatusBadRequest, "The stand-in takes resumable uploads, which start with the file's metadata as JSON.")
	case !geminiFileID.MatchString(id):
		return c.badGeminiFileID()
	case c.fileNamed(gemini, id) != nil:
		return c.refuse(http.StatusConflict, "%s already exists.", id)
	}
	session := newID("")
	c.uploads[session] = &file{provider: gemini, id: id, name: req.File.DisplayName}
	return &response{status: http.StatusOK, header: http.Header{
		"X-Goog-Upload-Status": {"active"},
		"X-Goog-Upload-Url":    {c.origin() + c.r.URL.Path + "?upload_protocol=resumable&upload_id=" + session},
	}}
}

func (c *call) geminiFile(f *file) object {
	return object{
		"name": geminiFilePrefix + f.id, "displayName": f.name, "mimeType": "application/jsonl", "sizeBytes": strconv.Itoa(len(f.content)),
		"createTime": f.created.UTC(), "updateTime": f.created.UTC(), "expirationTime": f.created.UTC().Add(48 * time.Hour),
		"uri": c.origin() + "/v1beta/files/" + f.id, "state": "ACTIVE", "source": "UPLOADED",
	}
}

// googlePage leaves out what is empty.
func googlePage[T any](c *call, key string, all []T, id func(T) string, describe func(T) object) *response {
	items, more := page(c, all, id, c.r.URL.Query().Get("pageToken"), "pageSize", 10)
	list := object{}
	if len(items) > 0 {
		list[key] = lists.Map(items, describe)
	}
	if more {
		list["nextPageToken"] = id(items[len(items)-1])
	}
	return ok(list)
}
