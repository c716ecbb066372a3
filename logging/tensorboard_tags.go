package logging

import (
	"strconv"

	"github.com/tidwall/gjson"
)

// EachScalar visits a row's defined numbers and booleans, but for its seed, step and time. Each has a tag
// that begins with the row's type and ends with the field's name:
//
//	train/loss
//	eval/test/return_mean           a periodic evaluation; likewise confusion/test/f1
//	eval-final/test/return_mean     any other, by its trigger
//	episode/return                  a training episode
//	episode-periodic/test/return    an evaluation's episode
//	hook/NAME/FIELD, layer/NET/LAYER/FIELD, level/LEVEL/FIELD
//
// If the row names a task, that comes first, as in "bigfish mode=hard/eval/test/return_mean".
func EachScalar(row Row, visit func(tag string, value float64)) error {
	data, err := marshal(row)
	if err != nil {
		return err
	}
	prefix := tagPrefix(row)
	for key, value := range gjson.ParseBytes(data).ForEach {
		if key.Str != "seed" && key.Str != "step" && key.Str != "time" {
			eachNumber(prefix+"/"+key.Str, value, visit)
		}
	}
	return nil
}

func tagPrefix(row Row) string {
	prefix, trigger, split := row.rowType(), "", ""
	switch row := row.(type) {
	case *Eval:
		trigger, split = row.Trigger, row.Split
	case *Confusion:
		trigger, split = row.Trigger, row.Split
	case *Episode:
		if row.Phase != PhaseTrain {
			trigger, split = row.Trigger, row.Split
		}
	case *Baseline:
		split = row.Split
	case *Constant:
		split = row.Split
	case *Hook:
		prefix += "/" + row.Name
	case *Layer:
		prefix += "/" + row.Net + "/" + row.Layer
	case *Level:
		prefix += "/" + strconv.Itoa(row.Level)
	}
	if trigger != "" && (trigger != TriggerPeriodic || prefix == "episode") {
		prefix += "-" + trigger
	}
	if split != "" {
		prefix += "/" + split
	}
	if task := row.Head().Task; task != "" {
		return task + "/" + prefix
	}
	return prefix
}

// eachNumber visits a value if it is a number or a boolean, and each member of an object or a list.
func eachNumber(tag string, value gjson.Result, visit func(tag string, value float64)) {
	switch value.Type {
	case gjson.JSON:
		for key, member := range value.ForEach {
			eachNumber(tag+"/"+key.String(), member, visit)
		}
	case gjson.Number, gjson.True, gjson.False:
		visit(tag, value.Float())
	}
}
