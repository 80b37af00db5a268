package pdfium

var ReadWithin = readWithin
