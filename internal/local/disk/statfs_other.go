//go:build !linux && !darwin

package disk

import "errors"

func isFull(string) (bool, error) { return false, errors.ErrUnsupported }
