package figure

import (
	"testing"

	"coot/internal/record"
	"coot/report/summary"
)

func TestAMethodsOwnSettingMakesLinesForEveryMetric(t *testing.T) {
	e := &record.Experiment{
		Keys:    []record.Key{{Name: "size", Swept: true}, {Name: "eps", Swept: true}},
		Metrics: []record.Metric{{Name: "both"}, {Name: "ours"}},
	}
	for _, size := range []string{"1", "2"} {
		e.Records = append(e.Records, record.Record{
			Keys: map[string]string{"size": size}, Method: "baseline", Status: record.OK, Metrics: map[string]float64{"both": 1},
		})
		for _, eps := range []string{"1", "2", "3"} {
			e.Records = append(e.Records, record.Record{
				Keys: map[string]string{"size": size, "eps": eps}, Method: "coot", Status: record.OK, Metrics: map[string]float64{"both": 1, "ours": 2},
			})
		}
	}
	e.Index()
	spec := record.Figure{View: record.View{Metric: record.List{"both", "ours"}}, Type: record.LineFigure, X: record.List{"size"}}
	if panels := Build(summary.All(e), spec).Panels; len(panels) != 2 {
		t.Errorf("got %d panels, want one for each metric", len(panels))
	}
}
