FROM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-X winnow/internal/cli.version=${VERSION}" -o /out/ ./cmd/...

# Certificates and an unprivileged user, and no shell. NATS and Postgres run elsewhere.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/ /usr/local/bin/
WORKDIR /project
CMD ["worker"]
