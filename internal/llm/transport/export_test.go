package transport

import "time"

const MaxMessageBytes = maxMessageBytes

func (c *Client) SetConnectTimeout(d time.Duration) { c.connectTimeout = d }
