package date

import (
	"strings"

	"winnow/internal/task/evidence/fold"
)

// monthNames has the twelve months of each language, in the forms that dates use. Where two
// languages share an abbreviation, the earlier one has it.
var monthNames = []string{
	"january february march april may june july august september october november december",
	"januar februar märz april mai juni juli august september oktober november dezember",
	"jänner feber maerz april mai juni juli august september oktober november dezember",
	"jan feb mrz apr mai jun jul aug sep okt nov dez",
	"janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
	"enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
	"gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
	"janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
	"januari februari maart april mei juni juli augustus september oktober november december",
	"jan feb mrt apr mei jun jul aug sep okt nov dec",
	"januari februari mars april maj juni juli augusti september oktober november desember",
	"januar februar marts april maj juni juli august september oktober november december",
	"januari februari maret april mei juni juli agustus september oktober november desember",
	"ianuarie februarie martie aprilie mai iunie iulie august septembrie octombrie noiembrie decembrie",
	"január február március április május június július augusztus szeptember október november december",
	"stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada grudnia",
	"styczeń luty marzec kwiecień maj czerwiec lipiec sierpień wrzesień październik listopad grudzień",
	"ledna února března dubna května června července srpna září října listopadu prosince",
	"ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık",
	"tammikuuta helmikuuta maaliskuuta huhtikuuta toukokuuta kesäkuuta heinäkuuta elokuuta syyskuuta lokakuuta marraskuuta joulukuuta",
	"января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
	"январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь",
	"січня лютого березня квітня травня червня липня серпня вересня жовтня листопада грудня",
	"Ιανουαρίου Φεβρουαρίου Μαρτίου Απριλίου Μαΐου Ιουνίου Ιουλίου Αυγούστου Σεπτεμβρίου Οκτωβρίου Νοεμβρίου Δεκεμβρίου",
	"يناير فبراير مارس أبريل مايو يونيو يوليو أغسطس سبتمبر أكتوبر نوفمبر ديسمبر",
	"ינואר פברואר מרץ אפריל מאי יוני יולי אוגוסט ספטמבר אוקטובר נובמבר דצמבר",
	"בינואר בפברואר במרץ באפריל במאי ביוני ביולי באוגוסט בספטמבר באוקטובר בנובמבר בדצמבר",
	"जनवरी फ़रवरी मार्च अप्रैल मई जून जुलाई अगस्त सितंबर अक्टूबर नवंबर दिसंबर",
}

// months maps each name and its first three or four letters, with and without accents, to its number.
var months = func() map[string]int {
	numbers := map[string]int{}
	for _, letters := range []int{0, 3, 4} {
		for _, names := range monthNames {
			for i, name := range strings.Fields(names) {
				if runes := []rune(name); letters > 0 {
					name = string(runes[:min(len(runes), letters)])
				}
				name = fold.Text(name)
				for _, spelling := range []string{name, strings.Map(dropMark, name)} {
					if numbers[spelling] == 0 {
						numbers[spelling] = i + 1
					}
				}
			}
		}
	}
	delete(numbers, "jui") // juin or juillet
	return numbers
}()

func dropMark(r rune) rune {
	if fold.IsMark(r) {
		return -1
	}
	return r
}

// fillers stand between the parts of a date: "the 30th day of September", "1er mars", "5 de marzo de 2024".
var fillers = fold.Set("st nd rd th the day of de del er o")

// eras maps the eras of Japan and Taiwan to the year before their first.
var eras = fold.Vocabulary(map[int]string{2018: "令和 r", 1988: "平成 h", 1925: "昭和 s", 1911: "大正 民國 民国", 1867: "明治"})
